# Opens kytop on k9s's context and namespace. Merge this into k9s's plugins.yaml.
plugins:
  kytop:
    shortCut: Shift-Y
    description: kytop
    scopes: [all]
    command: sh
    background: false
    args:
      - -c
      # k9s says "all" or "-" where there is no one namespace.
      - 'case "$2" in all|-) set -- "$1" "" "$3";; esac; exec kytop --context "$1" --namespace "$2" --kubeconfig "$3"'
      - sh
      - $CONTEXT
      - $NAMESPACE
      - $KUBECONFIG
