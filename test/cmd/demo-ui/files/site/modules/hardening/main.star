def resources(config, node):
    etc = node.vars["home"] + "/etc"
    directory(etc, mode = "0755")
    file(etc + "/issue", content = "Authorised use only.\n", mode = "0644", tags = ["cis-1.7.2"])
    file(etc + "/sshd_config", content = template("sshd_config.j2"), mode = "0644", tags = ["cis-5.2.1", "sshd"])
    file(etc + "/audit.rules", content = "-w /etc/passwd -p wa -k identity\n", mode = "0644", tags = ["cis-4.1.3"])
