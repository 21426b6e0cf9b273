"""What only this book needs: its builder, its teaching pack and the papers' experiments."""
