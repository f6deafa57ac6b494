"""The models, and the chain that ranks and reranks with them."""
