from alligator_tasks import DataPipeline


class TablesPipeline(DataPipeline):
    """Links any tables: give a file or a folder as `input`, and a `graph` to link them to."""

    pipeline_name = "tables"
    keeps_reading = False  # Its tables have nothing to do with each other, whatever their headers.
