#!/bin/sh
# Runs Puppet, Ansible and CFEngine on a throwaway host, and leaves the reports
# that they write in the folder $1. Each tool manages the same three files: first
# a dry run, then a run that makes them, one with nothing to do, and one that fails.
set -eu
out=$1
scratch=/srv/peers
secret=hunter2-in-a-report
mkdir -p "$out" $scratch/puppet $scratch/ansible $scratch/cfengine /etc/facter /etc/puppetlabs/facter
cd $scratch
export LANG=C.UTF-8

# Facter would ask cloud metadata services about the machine.
echo 'facts: { blocklist: ["EC2", "ec2_metadata", "ec2_userdata", "az_metadata", "gce", "cloud"] }' |
	tee /etc/facter/facter.conf >/etc/puppetlabs/facter/facter.conf

run_puppet() {
	report=$1 manifest=$2
	shift 2
	puppet apply --certname h1 --lastrunreport "$out/puppet-$report.yaml" "$@" -e "$manifest" >/dev/null 2>&1 || true
}
files="file { ['$scratch/puppet/a', '$scratch/puppet/b', '$scratch/puppet/c']: content => '$secret' }"
run_puppet noop "$files" --noop
run_puppet changed "$files"
run_puppet unchanged "$files"
rm $scratch/puppet/a
run_puppet failed "$files exec { 'break': command => '/bin/false $secret' } -> file { '$scratch/puppet/d': content => '' }"

cat >play.yml <<PLAY
- hosts: all
  gather_facts: false
  tasks:
    - {name: file a, copy: {dest: "$scratch/ansible/{{ inventory_hostname }}-a", content: $secret}}
    - {name: file b, copy: {dest: "$scratch/ansible/{{ inventory_hostname }}-b", content: $secret}}
    - {name: file c, copy: {dest: "$scratch/ansible/{{ inventory_hostname }}-c", content: $secret}}
    - {name: tolerated, fail: {msg: $secret}, ignore_errors: true}
    - {name: break, fail: {msg: $secret}, when: broken is defined}
PLAY
run_ansible() {
	report=$1 inventory=$2
	shift 2
	printf '%b\n' "$inventory" >inventory
	ANSIBLE_STDOUT_CALLBACK=json ansible-playbook -i inventory "$@" play.yml </dev/null >"$out/ansible-$report.json" 2>/dev/null || true
}
local="ansible_connection=local ansible_python_interpreter=/usr/bin/python3"
run_ansible noop "h1 $local" --check
run_ansible changed "h1 $local"
run_ansible mixed "h1 $local\nh2 $local broken=yes\nh3 ansible_host=127.0.0.1 ansible_port=1"

run_cfengine() {
	cat >policy.cf <<POLICY
body common control { bundlesequence => { "main" }; version => "v$1"; }
bundle agent main {
  files:
    "$scratch/cfengine/a" content => "$secret", create => "true";
    "$scratch/cfengine/b" content => "$secret", create => "true";
    "$scratch/cfengine/c" content => "$secret", create => "true";
  $2
}
POLICY
	chmod 600 policy.cf
	cf-agent --no-lock --file $scratch/policy.cf >/dev/null 2>&1 || true
	sleep 1 # Its log counts in whole seconds.
}
run_cfengine 1 ''
run_cfengine 1 ''
run_cfengine 2 'commands: "/bin/false";'
cp "$(find /var/lib/cfengine3 /var/cfengine /var/log -name promise_summary.log 2>/dev/null | head -n 1)" "$out/cfengine.log"
