"""The Airflow adapter. Nothing else imports Airflow."""

NOTE_KEY = "alligator_note"  # Of the XCom in which a task leaves lines for its run's page.
