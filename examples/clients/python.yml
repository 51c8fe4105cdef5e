# Settings of openapi-python-client.
package_name_override: trodden_client
# A choice is then a plain string, such as sport="ride".
literal_enums: true
post_hooks: []
