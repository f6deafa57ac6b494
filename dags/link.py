"""One Airflow DAG, `link_<pipeline>`, for each pipeline."""

from alligator_tasks.airflow.in_error import is_needed
from alligator_tasks.airflow.taskgroup import create_link_dag
from alligator_tasks.discovery import dag_id_of, get_pipeline_classes

for pipeline_class in get_pipeline_classes():
    if is_needed(dag_id_of(pipeline_class)):
        dag = create_link_dag(pipeline_class)
        globals()[dag.dag_id] = dag
