- name: only removes its own table without config
  exactly: true
  resources:
    nft_table[suil]: {state: absent}
    service[suil-nftables.service]: {enabled: false}
    file[/etc/systemd/system/suil-nftables.service]: {state: absent}

- name: accepts replies, loopback and ICMP before the rules
  config:
    input: {policy: drop, rules: [{name: ssh, tcp: [22]}]}
  resources:
    nft_table[suil]:
      guard: true
      content:
        contains: [policy drop;, "ct state established,related accept", iifname "lo" accept, nd-neighbor-solicit, udp dport 546 accept, tcp dport 22 accept]
        lacks: [chain forward, chain output, flush]

- name: writes a rule for each family and transport
  config:
    output:
      established: no
      loopback: no
      icmp: no
      dhcp: no
      policy: accept
      rules:
        - {name: dns, tcp: 53, udp: [53, 5353-5355], to: [192.0.2.1, "2001:db8::/32"]}
        - {name: both ends, from: [192.0.2.1, "::1"], to: 192.0.2.2, interface: eth*, action: reject}
        - {name: rest, limit: 1/minute, log: yes, action: drop}
  resources:
    nft_table[suil]:
      content: |
        chain output {
            type filter hook output priority filter; policy accept;
            ip daddr 192.0.2.1 tcp dport 53 accept comment "dns"
            ip daddr 192.0.2.1 udp dport { 53, 5353-5355 } accept comment "dns"
            ip6 daddr 2001:db8::/32 tcp dport 53 accept comment "dns"
            ip6 daddr 2001:db8::/32 udp dport { 53, 5353-5355 } accept comment "dns"
            oifname "eth*" ip saddr 192.0.2.1 ip daddr 192.0.2.2 reject comment "both ends"
            limit rate 1/minute log prefix "rest: " drop comment "rest"
        }

- name: closes to the rest, without a policy, what it opens only to some
  config:
    forward:
      established: no
      icmp: no
      rules:
        - {name: db, tcp: 5432, from: 192.0.2.5, to: 192.0.2.9}
        - {name: vpn, udp: 53, interface: wg0, log: yes}
        - {name: nobody, protocol: vrrp, from: []}
        - {name: web, tcp: 80, to: 192.0.2.8}
        - {name: office, from: 192.0.2.6}
        - {name: pest, tcp: 25, from: 192.0.2.7, action: reject}
  resources:
    nft_table[suil]:
      content: |
        chain forward {
            type filter hook forward priority filter; policy accept;
            ip saddr 192.0.2.5 ip daddr 192.0.2.9 tcp dport 5432 accept comment "db"
            iifname "wg0" udp dport 53 log prefix "vpn: " accept comment "vpn"
            ip daddr 192.0.2.8 tcp dport 80 accept comment "web"
            ip saddr 192.0.2.6 accept comment "office"
            ip saddr 192.0.2.7 tcp dport 25 reject comment "pest"
            ip daddr 192.0.2.9 tcp dport 5432 drop comment "db"
            udp dport 53 drop comment "vpn"
            meta l4proto vrrp drop comment "nobody"
        }

- name: opens nothing for an empty list
  config:
    input:
      policy: drop
      rules:
        - {name: no sources, tcp: 5432, from: []}
        - {name: no ports, tcp: []}
        - {name: no interfaces, interface: []}
  resources:
    nft_table[suil]:
      content: {lacks: comment}

- name: refuses a port out of range
  config: {input: {rules: [{name: a, tcp: 65536}]}}
  error: "rule a: 65536 is not a port"

- name: refuses a falling range
  config: {input: {rules: [{name: a, tcp: 90-80}]}}
  error: 90-80 is not a port

- name: refuses a host name
  config: {input: {rules: [{name: a, from: db.example.com}]}}
  error: A host name will not do

- name: refuses an address out of range
  config: {input: {rules: [{name: a, from: 192.0.2.256}]}}
  error: 192.0.2.256 is not an IP address

- name: refuses syntax in a name
  config: {input: {rules: [{name: 'a"; accept #'}]}}
  error: .name

- name: refuses syntax in a port
  config: {input: {rules: [{name: a, tcp: 22; accept}]}}
  error: .tcp

- name: refuses syntax in an interface
  config: {input: {rules: [{name: a, interface: 'a" accept'}]}}
  error: .interface

- name: refuses a change to a rule that is not there
  config: {input: {rules: !merge [{name: web, from: 10.0.0.0/8}]}}
  error: found no earlier item of this name
