"""From scores to decisions: candidates, evidence, verdicts and curation."""
