"""The Airflow DAG `build_graph`."""

from alligator_tasks.airflow.graph_dag import create_graph_dag

dag = create_graph_dag()
