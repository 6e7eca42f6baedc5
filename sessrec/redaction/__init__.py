"""Finding secrets in text and replacing them, before anything is stored or sent."""
