description: A make-believe load balancer.
tasks:
  drain: {description: Takes a web server out of the pool.}
  enable: {description: Puts a web server back in the pool.}
