"""How well each method predicts machines that it has not seen."""
