- name: is an operation but no change
  resource: {check: c, tcp: "127.0.0.1:80"}
  operations: ['check {tcp: "127.0.0.1:80" timeout_nanoseconds: 30000000000}']
- name: runs a command
  resource: {check: c, run: [x], timeout: 1m}
  operations: ['check {command {argv: "x" timeout_nanoseconds: 60000000000} timeout_nanoseconds: 60000000000}']
- {name: needs one thing to try, resource: {check: c}, invalid: "one of tcp, http, run and certificate"}
- {name: needs a host, resource: {check: c, tcp: "80"}, invalid: not a host and a port}
- name: runs it as a user
  resource: {check: c, run: [x], user: ann, timeout: 1s}
  operations: ['check {command {argv: "x" user: "ann" timeout_nanoseconds: 1000000000} timeout_nanoseconds: 1000000000}']
- {name: connects as nobody in particular, resource: {check: c, tcp: "a:80", user: ann}, invalid: means nothing without run}
- name: sends the node nothing of a request
  resource: {check: c, http: "https://a/?token=x", status: 204, contains: ok, headers: {X-Key: k}, ca: /etc/ca.pem}
  operations: ['check {relayed: true timeout_nanoseconds: 30000000000}']
- {name: tries only one thing, resource: {check: c, tcp: "a:80", http: "http://a"}, invalid: "one of tcp, http, run and certificate"}
- {name: needs a scheme, resource: {check: c, http: "a:80/health"}, invalid: not an http or https URL}
- {name: needs a real port, resource: {check: c, http: "http://a:70000/"}, invalid: not an http or https URL}
- {name: needs a real status, resource: {check: c, http: "http://a", status: 20}, invalid: is not a status}
- {name: has no status without a URL, resource: {check: c, tcp: "a:80", status: 200}, invalid: "status: means nothing without http"}
- {name: lets no header add another, resource: {check: c, http: "http://a", headers: {X: "a\r\nY: b"}}, invalid: holds a line break}
- {name: takes a header once, resource: {check: c, http: "http://a", headers: {X: a, x: b}}, invalid: X is given twice}
- {name: takes only a host as Host, resource: {check: c, http: "http://a", headers: {host: a/b}}, invalid: is not a host's name}
- {name: does not both trust and ignore, resource: {check: c, http: "https://a", ca: /ca.pem, verify: false}, invalid: means nothing with verify}
- {name: needs the whole path of a CA, resource: {check: c, http: "https://a", ca: ca.pem}, invalid: absolute}
- {name: needs the whole path of a certificate, resource: {check: c, certificate: a.pem}, invalid: absolute}
- {name: has no lifetime without a certificate, resource: {check: c, tcp: "a:80", valid_for: 21d}, invalid: means nothing without certificate}
- {name: does not wait for a certificate, resource: {check: c, certificate: /a.pem, timeout: 1m}, invalid: means nothing with certificate}
- {name: misses a certificate, resource: {check: c, certificate: /a.pem}, observed: ['path {path: "/a.pem"}'], error: there is no /a.pem, missing: true}
- {name: takes no other text for a certificate, resource: {check: c, certificate: /a.pem}, observed: ['path {path: "/a.pem" type: FILE content: "x"}'], error: /a.pem holds no certificate}
- {name: takes no folder for a certificate, resource: {check: c, certificate: /a}, observed: ['path {path: "/a" type: DIR}'], error: is a directory}
