lanekeep_data(image build-base.sh configure-base.sh lane-init lane-errand fstab sshd_config lima.yaml)
