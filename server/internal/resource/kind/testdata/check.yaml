- name: is an operation but no change
  resource: {check: c, tcp: "127.0.0.1:80"}
  operations: ['check {tcp: "127.0.0.1:80" timeout_nanoseconds: 30000000000}']
- name: runs a command
  resource: {check: c, run: [x], timeout: 1m}
  operations: ['check {command {argv: "x" timeout_nanoseconds: 60000000000} timeout_nanoseconds: 60000000000}']
- {name: needs one thing to try, resource: {check: c}, invalid: either tcp or run}
- {name: needs a host, resource: {check: c, tcp: "80"}, invalid: not a host and a port}
- name: runs it as a user
  resource: {check: c, run: [x], user: ann, timeout: 1s}
  operations: ['check {command {argv: "x" user: "ann" timeout_nanoseconds: 1000000000} timeout_nanoseconds: 1000000000}']
- {name: connects as nobody in particular, resource: {check: c, tcp: "a:80", user: ann}, invalid: means nothing without run}
