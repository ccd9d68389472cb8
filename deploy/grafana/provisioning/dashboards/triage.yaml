apiVersion: 1
providers:
  - name: Triage
    type: file
    options:
      path: /etc/grafana/dashboards
