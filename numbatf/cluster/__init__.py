"""TensorFlow's clusters: tasks that hold variables and queues, and Sessions that use them."""
