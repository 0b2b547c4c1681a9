"""The examples, the ridge lab and the sketch pad."""
