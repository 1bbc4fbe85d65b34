"""What a user can set: options, budgets, engines and quality levels, and the config that holds them."""
