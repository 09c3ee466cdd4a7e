- name: is loaded, then kept for boot
  resource: {nft_table: t, content: "chain c {}\n"}
  observed: ['path {path: "/f"}', 'nft_table {available: true wanted: "w\n"}']
  changes: ["table: ->", content]
  operations:
    - 'load_nft_table {family: "inet" name: "t" script: "table inet t {\nchain c {}\n}\n"}'
    - 'change_path {path: "/f" file {data: "table inet t\ndelete table inet t\ntable inet t {\nchain c {}\n}\n"}}'
  guard: true
- name: shows a rule added by hand
  resource: {nft_table: t, family: ip, content: '# }'}
  observed:
    - 'path {type: FILE content: "table ip t\ndelete table ip t\ntable ip t {\n# }\n}\n"}'
    - 'nft_table {available: true live: "a\nb\n" wanted: "a\n"}'
  changes: ["table: ->"]
  diff: "--- live\n+++ wanted\n@@ -1,2 +1 @@\n a\n-b\n"
  operations: ['load_nft_table {family: "ip" name: "t" script: "table ip t {\n# }\n}\n"}']
  guard: true
- name: is absent where there is no nft
  resource: {nft_table: t, state: absent}
  observed: ['path {}', 'nft_table {}']
  guard: true
- name: does not repeat a refusal that may quote a secret
  resource: {nft_table: t, content: x}
  sensitive: true
  observed: ['path {}', 'nft_table {available: true refusal: "syntax error in x"}']
  error: withheld
  missing: true
- {name: cannot reach past its braces, resource: {nft_table: t, content: "}\nflush ruleset\ntable t {"}, invalid: without its pair}
- {name: cannot hide a brace in a string, resource: {nft_table: t, content: 'comment "{" }'}, invalid: without its pair}
