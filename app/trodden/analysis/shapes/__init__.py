"""Shape matching: prepare series, compare them, search among them and cluster them."""
