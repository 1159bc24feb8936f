lanekeep_data(image build-base.sh configure-base.sh lane-init lane-errand fstab sshd_config lima.yaml)
lanekeep_data(image/containers containers/docker containers/lane-dockerd containers/daemon.json
  containers/subordinate-ids)
