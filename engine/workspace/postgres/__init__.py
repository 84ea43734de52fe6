"""What only a shared server needs: reaching it, the rules that it enforces, and what it keeps of splits."""
