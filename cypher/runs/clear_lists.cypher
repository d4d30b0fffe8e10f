// Delete a run's predictions for these diseases.
UNWIND $ids AS id
MATCH (:GraphKG {id: id})<-[prediction:PREDICTED {run: $run}]-()
DELETE prediction
