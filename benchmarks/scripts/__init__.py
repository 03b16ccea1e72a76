"""How often the script audit flags leaky and honest analyses."""
