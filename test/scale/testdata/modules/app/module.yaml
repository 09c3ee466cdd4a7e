description: The benchmarks' 100 resources.
config:
  properties:
    port: {type: integer, default: 8080}
    peers: {type: array, items: {type: string, format: ipv4}}
    routers: {type: array, items: {type: string, format: ipv4}, default: []}
