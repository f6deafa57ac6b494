"""Reconciliation Service API 0.2, which OpenRefine speaks, over any graph. It has no part in stored tables."""
