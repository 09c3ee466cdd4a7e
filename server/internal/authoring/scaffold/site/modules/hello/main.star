def resources(config, node):
    directory(config.directory)
    file(config.directory + "/hello.txt", content = template("hello.txt.j2"), mode = "0644")
