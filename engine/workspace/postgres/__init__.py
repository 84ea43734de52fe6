"""What only a shared server needs: reaching it, and the rules that it enforces."""
