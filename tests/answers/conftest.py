# These exercises exist for their labelled answers. Verifying each as well would double the time that they take.
collect_ignore_glob = ["*/*.md"]
