"""What the tests run on: a scratch machine, real tools and a scripted model."""
