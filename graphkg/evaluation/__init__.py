"""One evaluator for all models: ranking, classification and calibration."""
