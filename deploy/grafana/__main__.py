from deploy.grafana import rendered

for path, text in rendered().items():
    path.write_text(text)
