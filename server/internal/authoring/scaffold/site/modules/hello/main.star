def resources(config, node):
    directory(config.directory)

    # Suil hides the diff of a file that some users cannot read, as in a private home. `sensitive = False` shows it, unless a secret went in.
    file(config.directory + "/hello.txt", content = template("hello.txt.j2"), mode = "0644", sensitive = False)
