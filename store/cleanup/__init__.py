"""Find what is wrong in every location, and mend it when the person says so."""
