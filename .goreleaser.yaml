version: 2
project_name: kytop

before:
  hooks:
    - mkdir -p completions
    - sh -c 'for shell in bash zsh fish; do go run . completion $shell > completions/kytop.$shell; done'
    - sh -c 'go run . completion powershell > completions/kytop.ps1'

builds:
  - env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X github.com/kytop/kytop/cmd.release=v{{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files: [LICENSE, README.md, completions/*, docs/*]

checksum:
  name_template: checksums.txt

nfpms:
  - formats: [deb, rpm]
    description: &description A terminal dashboard for people who operate Kyverno
    homepage: &homepage https://github.com/kytop/kytop
    maintainer: The kytop project
    license: Apache-2.0
    contents:
      - {src: kytop, dst: /usr/bin/kubectl-kytop, type: symlink}
      - {src: completions/kytop.bash, dst: /usr/share/bash-completion/completions/kytop}
      - {src: completions/kytop.zsh, dst: /usr/share/zsh/vendor-completions/_kytop, packager: deb}
      - {src: completions/kytop.zsh, dst: /usr/share/zsh/site-functions/_kytop, packager: rpm}
      - {src: completions/kytop.fish, dst: /usr/share/fish/vendor_completions.d/kytop.fish}
      - {src: LICENSE, dst: /usr/share/doc/kytop/LICENSE}
      - {src: docs/k9s-plugin.yaml, dst: /usr/share/doc/kytop/k9s-plugin.yaml}

# Both manifests are written to dist and pushed nowhere, as there is no index entry or tap to push to.
krews:
  - name: kytop
    homepage: *homepage
    description: *description
    short_description: Dashboard for Kyverno operators
    skip_upload: true
    repository: {owner: kytop, name: krew-index}

homebrew_casks:
  - homepage: *homepage
    description: *description
    skip_upload: true
    repository: {owner: kytop, name: homebrew-tap}
    completions: {bash: completions/kytop.bash, zsh: completions/kytop.zsh, fish: completions/kytop.fish}

snapshot:
  version_template: "{{ incpatch .Version }}-snapshot.{{ .ShortCommit }}"

release:
  github: {owner: kytop, name: kytop}
