"""Training and evaluation. Nothing else imports TensorFlow."""
