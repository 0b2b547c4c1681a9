"""The numbers behind the views that show why a model is as it is."""
