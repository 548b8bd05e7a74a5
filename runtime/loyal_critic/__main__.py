from loyal_critic.cli import main

main()
