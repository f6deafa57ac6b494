"""The ranker and the reranker: scoring and training. Nothing else imports TensorFlow."""
