package { ['curl', 'htop', 'jq', 'less', 'rsync', 'tree']: ensure => installed }

5.each |$i| {
  group { "team${i}": ensure => present, gid => 2000 + $i }
}
10.each |$i| {
  user { "app${i}": ensure => present, uid => 3000 + $i, gid => "team${$i % 5}", shell => '/bin/sh' }
  file { "/srv/bench/${i}": ensure => directory, owner => root, group => root, mode => '0750' }
}
65.each |$i| {
  file { "/srv/bench/${$i % 10}/${i}.conf":
    content => epp('/srv/policy/puppet/app.conf.epp', { host => $facts['networking']['hostname'], number => $i }),
    owner   => root,
    group   => root,
    mode    => '0640',
    backup  => false,
  }
}
4.each |$i| {
  service { "bench${i}": ensure => running, enable => true, provider => systemd }
}
