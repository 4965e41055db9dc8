"""Index arrays, shifts and constant subscripts."""
