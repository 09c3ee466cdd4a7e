deployment: {ssh_user: admin}
rollout: {waves: [1, 100%]}
