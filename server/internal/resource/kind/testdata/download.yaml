- name: matches by hash in either case
  resource: {download: /f, url: "http://127.0.0.1/f", sha256: E3B0C44298FC1C149AFBF4C8996FB92427AE41E4649B934CA495991B7852B855}
  observed: ['path {path: "/f" type: FILE}', 'owner {}']
- name: is streamed when it differs
  resource: {download: /f, url: "http://127.0.0.1/f", sha256: e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855, mode: "755"}
  observed: ['path {path: "/f" type: FILE content: "old" mode: 0755}', 'owner {}']
  changes: [content]
  operations: ['change_path {path: "/f" expect {type: FILE} metadata {mode: 0755} file {streamed: true}}']
- {name: needs a hash, resource: {download: /f, url: "http://127.0.0.1/f"}, invalid: "sha256: is required"}
- {name: cannot read the server's files, resource: {download: /f, url: "file:///f", sha256: e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855}, invalid: http or https}
- {name: checks a source too, resource: {download: /f, source: text, sha256: e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855}, invalid: is not that of the source}
