"""The routes, one module for each group of the OpenAPI page."""
