"""What becomes of corrections between runs: which table they belong to, and in which graph they hold."""
