lanekeep_data(image build-base.sh build-in-container.sh configure-base.sh lane-init lane-errand lane-mount-image lane-build.sh
  fstab sshd_config lima.yaml)
lanekeep_data(image/containers containers/docker containers/lane-dockerd containers/daemon.json
  containers/subordinate-ids)
