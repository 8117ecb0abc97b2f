"""Whether the rows of two files are the same inputs. An id alone proves nothing."""
