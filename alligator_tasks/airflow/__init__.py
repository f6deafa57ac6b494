"""The Airflow adapter. Nothing else imports Airflow."""
