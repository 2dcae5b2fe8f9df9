"""What a paper on some products and events needs: its tables, figures and methods."""
