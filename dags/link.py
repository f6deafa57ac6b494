"""One Airflow DAG, `link_<pipeline>`, for each pipeline."""

from alligator_tasks.airflow.taskgroup import create_link_dag
from alligator_tasks.discovery import get_pipeline_classes

for pipeline_class in get_pipeline_classes():
    dag = create_link_dag(pipeline_class)
    globals()[dag.dag_id] = dag
