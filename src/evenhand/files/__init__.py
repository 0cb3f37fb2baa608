"""Tables, images and documents in; atomic folders out."""
